import { Page } from "../components/Page";

export function Review() {
  return <Page title="Review" />;
}
