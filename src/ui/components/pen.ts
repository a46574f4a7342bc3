import { createContext, useContext } from 'react';
import type { Pen } from '../text/rows.ts';

export const PenContext = createContext<Pen | undefined>(undefined);

export function usePen(): Pen {
  const pen = useContext(PenContext);
  if (!pen) throw new Error('A component is drawn outside PenContext.');
  return pen;
}
