// Extended attributes, which on Linux include access lists. Node has no call for them.
import { createRequire } from 'node:module';
import type * as Xattr from '@napi-rs/xattr';

let xattr: typeof Xattr | undefined;

/** Tells whether `draft` now has just those of `original`. It cannot without the optional package, or the right. */
export function copyAttributes(original: string, draft: string): boolean {
  if (process.platform === 'win32') return true;
  try {
    xattr ??= createRequire(import.meta.url)('@napi-rs/xattr') as typeof Xattr;
    const names = xattr.listAttributesSync(original);
    // A new file may have inherited some from its folder.
    for (const name of new Set([...names, ...xattr.listAttributesSync(draft)])) {
      const wanted = xattr.getAttributeSync(original, name);
      if (!wanted) xattr.removeAttributeSync(draft, name);
      else if (!xattr.getAttributeSync(draft, name)?.equals(wanted))
        xattr.setAttributeSync(draft, name, wanted);
    }
    return true;
  } catch {
    return false;
  }
}
