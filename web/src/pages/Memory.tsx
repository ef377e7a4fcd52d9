import { Page } from "../components/Page";

export function Memory({ id }: { id: string }) {
  return <Page title={id} />;
}
