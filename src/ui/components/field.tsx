import { Box, Text, Transform, useInput, usePaste } from 'ink';
import TextInput from 'ink-text-input';
import { useState } from 'react';
import { inert } from '../../view/inert.ts';
import { caretAt } from '../screen.ts';
import { usePen } from './pen.ts';

interface Props {
  label: string;
  initial?: string;
  onChange?: (value: string) => void;
  onSubmit: (value: string) => void;
}

const flatten = (text: string) => inert(text.replace(/[\r\n\t]+/g, ' '));

/** An input method composes at the real cursor, so that replaces the one which the field draws. */
const withRealCursor = (text: string) =>
  text.replace(/\x1b\[7m(.*?)\x1b\[27m/, (_, character: string) => caretAt(character));

/** One line of input. A paste never submits it. */
export function Field({ label, initial = '', onChange, onSubmit }: Props) {
  const { theme } = usePen();
  // A new generation starts with its caret at the end.
  const [{ value, generation }, setState] = useState({ value: initial, generation: 0 });
  const change = (text: string, isReplaced = false) => {
    setState({ value: text, generation: generation + Number(isReplaced) });
    onChange?.(text);
  };
  const type = (text: string) => {
    // One read may hold the text and its Enter.
    change(flatten(text.replace(/\r$/, '')));
    if (text.endsWith('\r')) onSubmit(flatten(text).trimEnd());
  };
  usePaste((text) => change(value + flatten(text), true));
  // The field has just taken Ctrl+A for an "a". This runs after it, and puts that right.
  useInput((input, { ctrl, meta }) => {
    if (ctrl && input === 'u') change('', true);
    else if (ctrl && input === 'w') change(value.replace(/\S*\s*$/, ''), true);
    else if ((ctrl || meta) && input) change(value, true);
  });
  return (
    <Box>
      <Box flexShrink={0}>
        <Text>{theme.muted(`${label}: `)}</Text>
      </Box>
      <Transform transform={withRealCursor}>
        <TextInput key={generation} value={value} onChange={type} onSubmit={onSubmit} />
      </Transform>
    </Box>
  );
}
