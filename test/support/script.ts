// Replies for the scripted model, and for the loopback model server.

export const says = (text, extra = {}) => ({ text, ...extra });
export const calls = (name, args, extra = {}) => ({ calls: [{ name, args }], ...extra });
/** Several calls in one reply, each `[name, args]`. */
export const callsAll = (...list) => ({ calls: list.map(([name, args]) => ({ name, args })) });
