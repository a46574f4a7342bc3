// The bottom of the screen, and the place where keys come in.
import { Box, Text, useInput, usePaste, type Key as InkKey } from 'ink';
import { oneLine } from '../../view/inert.ts';
import { own } from '../../view/wording.ts';
import { hintOf, type SessionState } from '../hint.ts';
import { EntryDialog } from '../input/entry.ts';
import type { Keyboard } from '../input/keyboard.ts';
import { PickerDialog } from '../input/picker.ts';
import { Prompt } from '../input/prompt.ts';
import { keySheet } from '../text/help.ts';
import { listRows } from '../text/list.ts';
import { pickerRows } from '../text/picker.ts';
import { clip, type Pen } from '../text/rows.ts';
import { Choices } from './choices.tsx';
import { Entry } from './entry.tsx';
import { InputBox } from './input-box.tsx';
import { PinnedList, Progress, WaitingMessages } from './pending.tsx';
import { StatusLine } from './status-line.tsx';

const MOST_LIST_ROWS = 8;
/** What an empty row, the input box and the status line need under a dialog. */
export const BOX_ROWS = 4;
const PLACEHOLDER = 'Describe a task.  / commands  @ files  ! shell  ? keys';

/** All that the controls show of a session, small enough to compare in every frame. */
export const arrange = (state: SessionState, keyboard: Keyboard, pen: Pen, height: number) => ({
  keyboard,
  pen,
  height,
  isInTurn: state.view?.turn !== undefined,
  isHeld: state.isHeld === true,
  pinned: [...(state.view?.pinned ?? [])],
  waiting: state.waiting.map(({ queue, text }) => ({ queue, text: oneLine(text) })),
  progress: state.progress,
  hint: hintOf(state, keyboard, Date.now()),
  status: state.status,
});

export interface ControlsProps extends ReturnType<typeof arrange> {
  arePinsFolded?: boolean;
  /** Set while the question is in the scrollback. */
  choiceRows?: number;
}

export interface InputHandlers {
  onInput: (input: string, key: InkKey) => void;
  onPaste: (text: string) => void;
}

function OpenDialog({ keyboard, pen, height, waiting, isInTurn, isHeld, choiceRows }: ControlsProps) {
  const { dialog, composer } = keyboard;
  if (dialog instanceof EntryDialog) return <Entry dialog={dialog} pen={pen} height={height - BOX_ROWS} />;
  if (dialog instanceof PickerDialog)
    return <Text>{pickerRows(dialog, height - BOX_ROWS, pen).join('\n')}</Text>;
  const meanwhile = { hasDraft: !composer.isEmpty, waiting: waiting.length, isWorking: isInTurn || isHeld };
  return dialog instanceof Prompt && <Choices prompt={dialog} pen={pen} limit={choiceRows} {...meanwhile} />;
}

/** A menu or the key help, in place of the status line. */
function sheetOf({ composer, dialog }: Keyboard, height: number, pen: Pen): string[] | undefined {
  const { menu } = composer;
  if (menu) return listRows(menu.entries, menu.selected, height, pen);
  return composer.isAskingForHelp && !dialog ? keySheet(composer.commands, 2 * height, pen) : undefined;
}

export function Controls(props: ControlsProps & InputHandlers) {
  const { keyboard, pen, pinned, waiting, progress, hint, status } = props;
  const { dialog, composer } = keyboard;
  useInput(props.onInput);
  usePaste(props.onPaste);
  const listHeight = Math.max(1, Math.min(MOST_LIST_ROWS, props.height >> 2));
  const sheet = sheetOf(keyboard, listHeight, pen);
  return (
    <Box flexDirection="column">
      {dialog ? (
        <OpenDialog {...props} />
      ) : (
        <>
          {progress && <Progress card={progress} pen={pen} />}
          {pinned.map((pin) => (
            <PinnedList key={pin[0]} pin={pin} pen={pen} height={props.arePinsFolded ? 1 : listHeight} />
          ))}
          {waiting.length > 0 && <WaitingMessages messages={waiting} pen={pen} />}
        </>
      )}
      {hint && <Text>{pen.theme.muted(clip(own(hint), pen.columns))}</Text>}
      <InputBox
        composer={composer}
        pen={pen}
        height={dialog ? Math.min(2, listHeight) : 2 * listHeight}
        hasFocus={!dialog || (dialog instanceof Prompt && !dialog.hasFocus && !dialog.writing)}
        placeholder={dialog || props.isInTurn || composer.isSearching ? '' : own(PLACEHOLDER)}
      />
      {sheet ? <Text>{sheet.join('\n')}</Text> : <StatusLine items={status} pen={pen} />}
    </Box>
  );
}
