import { definePlugin } from '../../../kernel/index.ts';
import { editTool, writeTool } from './change-tools.ts';
import { readTool } from './read-tool.ts';

export default definePlugin({
  name: 'files',
  inject: ['host', 'tools', 'fs'],
  apply(ctx) {
    ctx.tools.register(readTool(ctx));
    ctx.tools.register(writeTool(ctx));
    ctx.tools.register(editTool(ctx));
  },
});
