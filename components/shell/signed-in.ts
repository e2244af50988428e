import { createContext, use } from "react";
import type { User } from "@/lib/protocol";

export const SignedIn = createContext<User>({ name: "", role: "user" });
export const useIsAdmin = (): boolean => use(SignedIn).role === "admin";
export const useUserName = (): string => use(SignedIn).name;
