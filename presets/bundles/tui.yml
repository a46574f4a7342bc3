# The interactive terminal UI.
settings:
  theme: { row: surface, key: theme }
plugins:
  - { id: commands, name: dsh:extensions/commands }
  - { id: surface, name: dsh:surfaces/tui }
