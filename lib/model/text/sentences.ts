export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Such as "a, b and c". */
export const listOf = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);
