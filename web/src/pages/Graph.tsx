import { Page } from "../components/Page";

export function Graph() {
  return <Page title="Graph" />;
}
