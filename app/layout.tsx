import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Queries } from "@/components/shell/queries";
import "./globals.css";

export const metadata: Metadata = { title: { default: "Gleaner", template: "%s · Gleaner" }, icons: "/icon.svg" };

/** Every page is made afresh, since its scripts carry a nonce. */
export const dynamic = "force-dynamic";

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en-GB">
      <body>
        <noscript>Gleaner needs JavaScript.</noscript>
        <Queries>{children}</Queries>
      </body>
    </html>
  );
}
