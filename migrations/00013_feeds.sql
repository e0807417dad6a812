-- +goose Up

-- One row for each topic that has been read into a dataset. Like feed_offsets, it outlives the dataset.
CREATE TABLE covisit.feeds (
    dataset      text COLLATE "C" NOT NULL,
    topic        text COLLATE "C" NOT NULL,
    -- Rises with each rewind, so that messages which were fetched before it cannot move the offsets after it.
    generation   bigint NOT NULL DEFAULT 1,
    -- Whether any message of this generation was an event, and how many have been bad since the last that was.
    had_event    boolean NOT NULL DEFAULT false,
    bad_in_a_row bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (dataset, topic)
) WITH (fillfactor = 50);

INSERT INTO covisit.feeds (dataset, topic, had_event) SELECT DISTINCT dataset, topic, true FROM covisit.feed_offsets;
