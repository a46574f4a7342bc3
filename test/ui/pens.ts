import chalk from 'chalk';
import { loadTheme } from '../../src/ui/theme.ts';

chalk.level = 3;

export const penOf = (columns = 80, theme = 'ansi', hasColour = true) => ({
  columns,
  theme: loadTheme(theme, hasColour),
});
export { stripVTControlCharacters as unstyled } from 'node:util';
