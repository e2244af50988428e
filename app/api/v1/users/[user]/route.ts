import { serve } from "@/app/api/serve";

export const PATCH = serve("setUser");
