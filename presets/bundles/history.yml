# Naming, finding and exporting sessions, and the storage backend that shares their library.
plugins:
  - { id: titles, name: dsh:session/titles }
  - { id: session-search, name: dsh:session/search }
  - { id: session-export, name: dsh:session/export }
  - { id: forget-input, name: dsh:session/forget-input }
  - { id: storage-sqlite, name: dsh:session/storage-sqlite }
