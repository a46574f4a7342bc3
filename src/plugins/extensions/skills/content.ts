// What the model reads of skills.
import { dirname } from 'node:path';
import { withArguments, type LibraryFile } from '../../../contracts/library.ts';
import { textOf, userMessage, type Message } from '../../../contracts/message.ts';
import { DshError } from '../../../util/errors.ts';
import { suggest } from '../../../util/suggest.ts';
import { firstLine } from '../../../util/text.ts';

const named = (skills: readonly LibraryFile[], name: string) =>
  skills.find((each) => each.name === name.toLowerCase());

function contentOf({ name, path, body }: LibraryFile, args = ''): string {
  const folder = dirname(path);
  // In a skill, `$1` is far more often part of a script than a place for an argument.
  const text = body
    .replace(/\$ARGUMENTS(?:\[\d+\])?/g, (place) => withArguments(place, args))
    .replace(/\$\{(?:CLAUDE|DSH)_SKILL_DIR\}/g, () => folder);
  return `<skill_content name="${name}">\nIts relative paths start at ${folder}\n\n${text}\n</skill_content>`;
}

const MOST_LISTED = 1000;
/** The characters that all descriptions share. */
const LIST_LENGTH = 50_000;

export function catalogueOf(skills: readonly LibraryFile[]): string | undefined {
  if (skills.length === 0) return undefined;
  const listed = skills.slice(0, MOST_LISTED);
  const share = Math.floor(LIST_LENGTH / listed.length);
  const lines = listed.map(({ name, description }) => `- ${name}: ${firstLine(description, share)}`).sort();
  if (skills.length > MOST_LISTED) lines.push(`(${skills.length - MOST_LISTED} more are not listed)`);
  return `When a task fits a skill, load it first with the skill tool.\n<available_skills>\n${lines.join('\n')}\n</available_skills>`;
}

/** The skills that a person's message names as `/name`. One at the start takes the rest as its arguments. */
export function namedIn(message: Message, skills: readonly LibraryFile[]): Message[] {
  if (message.source.kind !== 'user') return [];
  const text = textOf(message);
  const seen = new Set<LibraryFile>();
  return [...text.matchAll(/(?<!\S)\/([^\s/]+?)[.,;!?]?(?!\S)/g)].flatMap(
    ({ 0: word, 1: name = '', index }) => {
      const skill = named(skills, name);
      if (!skill || seen.has(skill)) return [];
      seen.add(skill);
      const content = contentOf(skill, index === 0 ? text.slice(word.length).trim() : '');
      return userMessage(content, { kind: 'context', name: 'skills', notice: `Skill ${skill.name} loaded` });
    },
  );
}

export function loadSkill(skills: readonly LibraryFile[], name: string): string {
  const skill = named(skills, name);
  if (skill) return contentOf(skill);
  const names = skills.map((each) => each.name);
  throw new DshError(
    'UNKNOWN_SKILL',
    `There is no skill "${name}" that you can load. ${suggest(name, names)}`,
  );
}
