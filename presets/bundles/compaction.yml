plugins:
  - { id: compaction, name: dsh:agent/compaction }
  - { id: recall, name: dsh:agent/recall }
