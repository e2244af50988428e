import type { ReactNode } from "react";
import { UserList } from "@/components/users/user-list";

export const metadata = { title: "Users" };

export default function Page(): ReactNode {
  return <UserList />;
}
