// Opens the pager. It loads on first use.
import type { CardBody } from '../../../contracts/card.ts';
import { isBody, type Pageable, type PagerTab } from '../../../contracts/pager.ts';
import type { LogEvent } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { BOX_ROWS } from '../../../ui/components/controls.tsx';
import { FileBook, type Book } from '../../../ui/pager/book.ts';
import { Pager } from '../../../ui/pager/pager.ts';
import { bodySections, transcriptSections } from '../../../ui/pager/sections.ts';
import type { Section } from '../../../ui/pager/sheet.ts';
import { renderBody } from '../../../ui/text/items.ts';
import { wrapWords, type Pen } from '../../../ui/text/rows.ts';
import { bodyLines } from '../../../view/bodies.ts';
import { dotted } from '../../../view/figures.ts';
import { oneLine } from '../../../view/inert.ts';
import { itemsOf } from '../../../view/replay.ts';
import { manner, own } from '../../../view/wording.ts';
import type { Desk } from './desk.ts';

function* eventsOf({ agents, sessionStore }: Context, id: string): Iterable<LogEvent> {
  const open = agents.list().find((agent) => agent.id === id);
  yield* open ? open.session.events() : sessionStore.inspect(id).read();
}

function bookOf(ctx: Context, desk: Desk, content: Pageable): Book {
  if (content.kind === 'files') return new FileBook(content.tabs, content.start);
  if (content.kind !== 'session') return { sections: () => Promise.resolve(bodySections(content)) };
  const items = itemsOf(eventsOf(ctx, content.id), { ...desk.fold.init(), isUnfolded: true });
  return { stopName: 'turn', startsAtEnd: true, sections: () => transcriptSections(items) };
}

/** Every file of a tab, one after the other. */
async function fileSections(tab?: PagerTab): Promise<Section[]> {
  const { files = [], note = '' } = (await tab?.load()) ?? {};
  const bodies: CardBody[] = [{ kind: 'text', text: own(dotted(tab?.label, note)) }];
  for (const file of files) bodies.push({ kind: 'text', text: file.path }, ...(await file.bodies()));
  return bodies.flatMap(bodySections);
}

async function printed(title: string, sections: readonly Section[], pen: Pen): Promise<string[]> {
  const parts = [[own(oneLine(title))]];
  for (const section of sections) {
    const rows = (await section.render(pen)).map((row) => (typeof row === 'string' ? row : row.text));
    parts.push(section.hasGap ? ['', ...rows] : rows);
  }
  return parts.flat();
}

function printBody(desk: Desk, title: string, body: CardBody): void {
  const render = async (pen: Pen) => [
    ...wrapWords(pen.theme.strong(own(oneLine(title))), pen.columns),
    ...(await renderBody(body, 'whole', pen)),
  ];
  desk.print({ kind: 'printout', render });
}

export async function page(desk: Desk, title: string, content: Pageable, signal?: AbortSignal) {
  const { stage } = desk;
  const room = stage && !manner.isAppendOnly ? stage.ui.screen.liveRows - BOX_ROWS : Infinity;
  if (isBody(content) && bodyLines(content, 'whole').length < room) printBody(desk, title, content);
  else if (stage && manner.isAppendOnly) {
    const sections = await (content.kind === 'files'
      ? fileSections(content.tabs[content.start ?? 0])
      : bookOf(stage.ctx, desk, content).sections());
    desk.print({ kind: 'printout', render: (pen) => printed(title, sections, pen) });
  } else if (stage && !signal?.aborted) {
    const pager = new Pager(title, bookOf(stage.ctx, desk, content), stage.ui.pen);
    pager.closeOn(signal);
    await stage.ui.page(pager);
  }
}
