-- DropForeignKey
ALTER TABLE "Share" DROP CONSTRAINT "Share_user_fkey";
