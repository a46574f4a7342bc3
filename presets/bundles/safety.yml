# What the agent may do unasked, and how the user is asked about the rest.
settings:
  permission: { row: permissions, key: preset }
  allow: { row: rules, key: allow, combine: append, holds: rules }
  deny: { row: rules, key: deny, combine: append, holds: rules }
plugins:
  - { id: permissions, name: dsh:safety/permissions }
  - { id: rules, name: dsh:safety/rules }
  - { id: approval, name: dsh:safety/approval }
  - { id: storage, name: dsh:session/storage }
  - { id: storage-json, name: dsh:session/storage-json }
