# Checkpoints of the workspace, and going back to them.
plugins:
  - { id: rewind, name: dsh:session/rewind }
