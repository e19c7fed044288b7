// Chooses what stands in place of the tabs, if anything does.

import { server } from "../core/server.js";
import { firstEditorForm, isMakingFirstEditor } from "./first-editor.js";
import { noAccountsCard, noRoleCard } from "./no-access.js";
import { isChangingPassword, passwordForm } from "./password.js";
import { isSigningIn, signInForm } from "./sign-in.js";

export function gate() {
  const { session } = server;
  if (!session) return null;
  if (isMakingFirstEditor()) return firstEditorForm();
  if (isChangingPassword()) return passwordForm();
  if (isSigningIn()) return signInForm();
  if (session.role !== null || session.isGuest) return null;
  return session.user === null ? noAccountsCard() : noRoleCard(session.user);
}
