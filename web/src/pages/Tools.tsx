import { Page } from "../components/Page";

export function Tools() {
  return <Page title="Tools" />;
}
