// The licence notices of the packages whose code is in dist/, as the bundler reports them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(?:licen[cs]e|copying|notice)/i;
const LEGAL_COMMENT = /^\/\*![^]*?\*\//gm;
const HEADING =
  'dsh contains code from the packages below. Those installed beside it carry their own notices.';
const RULE = `\n\n${'='.repeat(80)}\n`;

/** Some packages name the MIT licence and leave its text out. */
const mitTerms = () =>
  /Permission is hereby[^]*SOFTWARE\./.exec(readFileSync('node_modules/react/LICENSE', 'utf8'))[0];

/** A package that is itself a bundle keeps the notices of what it holds in comments, which the build drops. */
const noticesWithin = (files) =>
  new Set(files.flatMap((file) => readFileSync(file, 'utf8').match(LEGAL_COMMENT) ?? []));

function noticeOf(folder, files) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  if (texts.length === 0) {
    if (license !== 'MIT')
      throw new Error(`${name} has no licence file. Add its terms to scripts/build/notices.js.`);
    texts.push(`Copyright (c) ${author?.name ?? author ?? `the authors of ${name}`}`, mitTerms());
  }
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts, ...noticesWithin(files)].join('\n\n');
}

/** `copied` names the packages that got into dist/ without the bundler. */
export function writeNotices(metafiles, copied) {
  const bundled = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([path]) => path);
  const filesIn = new Map(copied.map((name) => [`node_modules/${name}`, []]));
  for (const path of bundled) {
    const [folder] = PACKAGE_FOLDER.exec(path) ?? [];
    if (folder) filesIn.set(folder, [...(filesIn.get(folder) ?? []), path]);
  }
  const notices = new Set([...filesIn].map(([folder, files]) => noticeOf(folder, files)).sort());
  writeFileSync('dist/NOTICES.txt', `${[HEADING, ...notices].join(RULE)}\n`);
}
