/** Where the portal serves its manual. It needs no sign-in, since it also explains why a sign-in fails. */
export const MANUAL_ROOT = "/manual";
