import { requireIdle } from '../../../contracts/commands.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';

export default definePlugin({
  name: 'fork-command',
  inject: ['commands', 'interact'],
  apply({ commands, interact }) {
    commands.register({
      name: 'fork',
      description: 'Go on in a copy of this session, and leave the original as it is',
      unlogged: true,
      run({ agent }) {
        requireIdle(agent);
        if (!agent.session.last('turn/start'))
          throw new DshError('NO_SESSION', 'There is nothing to fork yet.');
        return interact.openSession(agent.id, { fork: true });
      },
    });
  },
});
