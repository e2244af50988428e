// Where a job finds its own folders in a sandbox.

export const WORK = "/scratch";
export const TEMP = "/tmp";
