import { createContext, useContext } from 'react';
import type { Pen } from '../text/rows.ts';

export const PenContext = createContext<Pen | undefined>(undefined);

export function usePen(): Pen {
  const pen = useContext(PenContext);
  if (!pen) throw new Error('A component is drawn outside PenContext.');
  return pen;
}

/** Where a window of `size` entries starts so that it shows the entry at `index`. */
export const windowStart = (index: number, length: number, size: number): number =>
  Math.max(0, Math.min(index - (size >> 1), length - size));
