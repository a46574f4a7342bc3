// The state of an open picker. The user opened it, so it takes every key at once.
import type { Picked, Picker, PickerAction, PickerPage, Preview, Selection } from '../../contracts/picker.ts';
import { messageOf } from '../../util/errors.ts';
import { Dialog } from './dialog.ts';
import { LineField } from './editor.ts';
import { isCancel, type Key } from './keys.ts';

const FIRST_LIMIT = 50;
const STEPS: Record<string, number> = { up: -1, down: 1, pageup: -10, pagedown: 10 };

const within = (length: number, index: number) => Math.max(0, Math.min(length - 1, index));

export class PickerDialog extends Dialog<Picked, PickerAction> {
  page?: PickerPage;
  selected = 0;
  preview?: Preview;
  /** The row of the preview that has the arrow keys. */
  row?: number;
  problem?: string;
  readonly search?: LineField;
  readonly #picker: Picker;
  /** For each entry, what the user has ticked or unticked. */
  readonly #ticks = new Map<string, Map<string, boolean>>();
  readonly #refreshing?: NodeJS.Timeout;
  #limit = FIRST_LIMIT;
  #listing?: AbortController;
  /** Each settles once what shows is true to the keys pressed so far. */
  #listed: Promise<void> = Promise.resolve();
  #previewed: Promise<void> = Promise.resolve();
  #acted: Promise<void> = Promise.resolve();

  constructor(picker: Picker) {
    super();
    this.#picker = picker;
    if (picker.hasSearch) this.search = new LineField('Search');
    if (picker.refreshMs) this.#refreshing = setInterval(() => this.#list(this.entry?.id), picker.refreshMs);
    this.#list(picker.start);
  }

  get entry() {
    return this.page?.entries[this.selected];
  }

  /** Those that apply to the selected entry. */
  get actions(): PickerAction[] {
    return this.#picker.actions.filter(({ key }) => this.entry?.keys?.includes(key) ?? true);
  }

  get canTick(): boolean {
    return !this.search && (this.preview?.rows ?? []).some(({ isTicked }) => isTicked !== undefined);
  }

  protected take(key: Key): Key[] {
    const name = key.name === 'text' && !this.search && key.text?.length === 1 ? key.text : key.name;
    const action = this.#picker.actions.find(({ key: own }) => own === name);
    const step = STEPS[name];
    this.problem = undefined;
    if (isCancel(key)) this.close();
    else if (action?.input !== undefined) {
      const onEnd = (text?: string) => text !== undefined && this.#act(action, text);
      this.writing = this.entry && { purpose: action, field: new LineField(action.input), onEnd };
    } else if (action) this.#act(action);
    else if (step) this.#move(step);
    else if (this.search?.edit(key)) this.#list();
    else if (name === 'right' && this.canTick) this.row ??= 0;
    else if (name === 'left') this.row = undefined;
    else if (name === ' ') this.tick();
    return [];
  }

  select(index: number): void {
    this.#move(index - this.selected);
  }

  searchFor(text: string): void {
    this.search?.reset(text);
    this.#list();
  }

  /** Ticks or unticks a row of the preview. */
  tick(row = this.row): void {
    const { label, isTicked } = this.preview?.rows?.[row ?? -1] ?? {};
    const { id, ticks } = this.#selection ?? {};
    if (id === undefined || !ticks || label === undefined || isTicked === undefined) return;
    this.#ticks.set(id, new Map(ticks).set(label, !(ticks.get(label) ?? isTicked)));
    this.#loadPreview();
  }

  override close(picked?: Picked): void {
    clearInterval(this.#refreshing);
    this.#listing?.abort();
    super.close(picked);
  }

  get #selection(): Selection | undefined {
    const row = this.preview?.rows?.[this.row ?? -1]?.label;
    return this.entry && { id: this.entry.id, ticks: new Map(this.#ticks.get(this.entry.id)), row };
  }

  readonly #fail = (error: unknown): void => {
    this.problem = messageOf(error);
    this.onChange();
  };

  #move(step: number): void {
    if (this.row !== undefined) {
      this.row = within(this.preview?.rows?.length ?? 0, this.row + step);
      return;
    }
    const { entries = [], total = 0 } = this.page ?? {};
    const before = this.selected;
    this.selected = within(entries.length, before + step);
    if (this.selected !== before) this.#look();
    if (this.selected < entries.length - 1 || entries.length >= total) return;
    this.#limit = 2 * entries.length;
    this.#list(this.entry?.id);
  }

  /** An Enter that comes right after typing means the best match for what was typed, so actions wait. */
  #act(action: PickerAction, input = ''): void {
    const act = async () => {
      await this.#listed;
      await this.#previewed;
      const selection = this.#selection;
      if (!this.isOpen || !this.actions.includes(action)) return;
      if (action.run) {
        await action.run(selection, input);
        this.#list(this.entry?.id);
      } else if (selection) this.close({ ...selection, key: action.key });
    };
    this.#acted = this.#acted.then(act).catch(this.#fail);
  }

  #list(keptId?: string): void {
    this.#listing?.abort();
    const { signal } = (this.#listing = new AbortController());
    this.#listed = new Promise((resolve) => {
      let isFirstPage = true;
      const show = (page: PickerPage) => {
        if (signal.aborted) return;
        this.#show(page, isFirstPage ? keptId : this.entry?.id);
        isFirstPage = false;
        resolve();
      };
      const query = { text: this.search?.text ?? '', limit: this.#limit, signal, meanwhile: show };
      const load = async () => show(await this.#picker.list(query));
      void load()
        .catch((error: unknown) => {
          show({ title: this.page?.title ?? '', entries: [] });
          if (!signal.aborted) this.#fail(error);
        })
        .finally(() => resolve(signal.aborted && this.isOpen ? this.#listed : undefined));
    });
  }

  #show(page: PickerPage, selectedId?: string): void {
    const before = this.entry?.id;
    this.page = page;
    const index = page.entries.findIndex(({ id }) => id === selectedId);
    this.selected = Math.max(0, index);
    if (this.entry?.id === before) this.#loadPreview();
    else this.#look();
    this.onChange();
  }

  #look(): void {
    this.preview = this.row = undefined;
    this.#loadPreview();
  }

  /** One at a time, and none for an entry that the user has only passed over. */
  #loadPreview(): void {
    const load = async () => {
      const selection = this.#selection;
      if (!selection || !this.isOpen || this.#previewed !== loading) return;
      const preview = await this.#picker.preview?.(selection);
      if (this.#previewed === loading) this.preview = preview;
      this.onChange();
    };
    const loading: Promise<void> = (this.#previewed = this.#previewed.then(load).catch(this.#fail));
  }
}
