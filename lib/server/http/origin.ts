/** A browser sends the session's cookie with requests that other sites make, too. It always names the site. */
export const isOwnOrigin = (origin: string | null | undefined, host: string | null | undefined): boolean =>
  URL.canParse(origin ?? "") && new URL(origin ?? "").host === host;
