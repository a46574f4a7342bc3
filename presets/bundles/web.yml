plugins:
  - { id: web-fetch, name: dsh:tools/web-fetch }
