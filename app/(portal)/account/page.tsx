import type { ReactNode } from "react";
import { AccountPage } from "@/components/users/account-page";

export const metadata = { title: "Account" };

export default function Page(): ReactNode {
  return <AccountPage />;
}
