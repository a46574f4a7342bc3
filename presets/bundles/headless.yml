plugins:
  - { id: headless, name: dsh:surfaces/headless }
