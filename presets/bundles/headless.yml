plugins:
  - { id: surface, name: dsh:surfaces/headless }
