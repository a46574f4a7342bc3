import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { patchPlugin, replacing } from '../../scripts/build/ink.js';

const bundle = (patches) =>
  build({
    stdin: { contents: "import 'string-width'", resolveDir: '.' },
    bundle: true,
    write: false,
    logLevel: 'silent',
    plugins: [patchPlugin(patches)],
  });

test('a patch whose text or file is gone fails the build', async () => {
  await expect(bundle({ 'string-width/index.js': [replacing('no such text', '')] })).rejects.toThrow(
    'nothing matches no such text',
  );
  await expect(bundle({ 'string-width/moved.js': [] })).rejects.toThrow('moved.js no longer applies');
});
