# What users bring along from other agents: skills, commands, hooks and deny rules.
settings:
  skillFolders: { row: skills, key: folders, combine: append, holds: paths }
trust:
  .dsh/hooks.json: { key: hooks, kind: hook }
  .agents/hooks.json: { key: hooks, kind: hook }
  .claude/settings.json: { key: hooks, kind: hook }
  .claude/settings.local.json: { key: hooks, kind: hook }
  .codex/hooks.json: { key: hooks, kind: hook }
plugins:
  - { id: library, name: dsh:extensions/library }
  - { id: skills, name: dsh:extensions/skills }
  - { id: custom-commands, name: dsh:extensions/custom-commands }
  - { id: hooks, name: dsh:extensions/hooks }
  - { id: claude-rules, name: dsh:extensions/claude-rules }
