/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  // Compression would hold back a streamed download, and spend the scheduler's thread.
  compress: false,
  // CI runs tsc by itself, and a user's first start should not wait for it.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
  headers: () => [
    {
      source: "/:path*",
      headers: [
        { key: "X-Content-Type-Options", value: "nosniff" },
        { key: "X-Frame-Options", value: "DENY" },
        { key: "Referrer-Policy", value: "same-origin" },
      ],
    },
  ],
};
