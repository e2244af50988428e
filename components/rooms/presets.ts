import type { PolicyPreset } from "@/lib/model";

export const PRESET_WORDS: Record<PolicyPreset, { label: string; summary: string }> = {
  classroom: {
    label: "Classroom",
    summary:
      "Jobs run while nobody is signed in, and leave when somebody comes. In office hours a PC must first stand idle.",
  },
  office: { label: "Office", summary: "Jobs run while the owner is away, and are frozen when they return." },
  night: { label: "Night", summary: "Jobs run only outside office hours, on idle PCs." },
  background: {
    label: "Background",
    summary: "Jobs run on one core, or as many as you allow, at low priority, even while the PC is in use.",
  },
  dedicated: { label: "Dedicated", summary: "Jobs always run. For servers, and PCs that nobody sits at." },
};
