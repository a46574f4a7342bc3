// Stands between the terminal and Ink. Ink cannot stop reading while another program has the terminal, and would
// take what the terminal reports about itself for typing.
import { simplifyKeys } from './input/keys.ts';

export interface Report {
  hasFocus?: boolean;
  background?: string;
}

const REPORT = /\x1b\[([IO])|\x1b\]11;([^\x07\x1b]*)(?:\x07|\x1b\\)/g;
/** The start of a background report, whose end has not arrived. */
const UNFINISHED = /\x1b\](?:1(?:1(?:;[\w:/]{0,30}\x1b?)?)?)?$/;
const UNFINISHED_WAIT_MS = 200;

/** Reads in raw mode, until the result is called. */
export function readTerminal(onText: (text: string) => void, onReport: (report: Report) => void): () => void {
  let unfinished = '';
  let timer: NodeJS.Timeout | undefined;
  function receive(chunk: string) {
    clearTimeout(timer);
    const text = (unfinished + chunk).replace(REPORT, (_, focus?: string, colour?: string) => {
      onReport({ hasFocus: focus ? focus === 'I' : undefined, background: colour });
      return '';
    });
    const end = UNFINISHED.exec(text)?.index ?? text.length;
    unfinished = text.slice(end);
    if (unfinished) timer = setTimeout(() => (unfinished = ''), UNFINISHED_WAIT_MS);
    if (end > 0) onText(simplifyKeys(text.slice(0, end)));
  }
  process.stdin.setEncoding('utf8').setRawMode(true).on('data', receive).resume();
  return () => {
    clearTimeout(timer);
    process.stdin.off('data', receive).pause().setRawMode(false);
  };
}
