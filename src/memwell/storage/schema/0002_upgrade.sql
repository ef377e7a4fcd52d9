-- What the owner is still to be told about an upgrade. The process that upgrades may have nobody to tell.
ALTER TABLE state ADD COLUMN notice TEXT;

-- The files of other products that were taken over. They stay as they are, so erasing names them.
CREATE TABLE taken_over (
    path TEXT PRIMARY KEY
);
