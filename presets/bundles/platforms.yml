# The sandbox backends of macOS and Windows, and consent to a backend that enforces only part of the policy.
plugins:
  - { id: seatbelt, name: dsh:safety/seatbelt }
  - { id: windows-sandbox, name: dsh:safety/windows }
  - { id: partial-sandbox, name: dsh:safety/partial }
