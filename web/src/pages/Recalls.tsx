import { Page } from "../components/Page";

export function Recalls() {
  return <Page title="Recalls" />;
}
