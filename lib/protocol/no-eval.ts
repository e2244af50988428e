import { config } from "zod";

// A page's content policy forbids the code that Zod would compile, and Zod's test for that is itself a violation.
if (typeof document !== "undefined") config({ jitless: true });
