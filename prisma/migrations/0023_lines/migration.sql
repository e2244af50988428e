-- AlterTable
ALTER TABLE "Attempt" ADD COLUMN     "line" TEXT;
