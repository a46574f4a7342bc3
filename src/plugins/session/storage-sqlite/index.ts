// Keeps the storage domains of the home folder, and those of each workspace, in one SQLite file.
import { join } from 'node:path';
import type { DomainAddress } from '../../../contracts/storage.ts';
import { definePlugin } from '../../../kernel/index.ts';

const locate = ({ folder }: DomainAddress): string => join(folder, 'state', 'dsh.sqlite');
const database = () => import('./database.ts');

export default definePlugin({
  name: 'storage-sqlite',
  inject: ['storage'],
  apply(ctx) {
    ctx.storage.registerBackend('sqlite', {
      locate,
      load: async (address) => (await database()).load(locate(address), address.name),
      transact: async (address, change) => (await database()).transact(locate(address), address.name, change),
    });
  },
});
