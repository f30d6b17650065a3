package io.fluxstreams.sql.server.internal.catalog;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * One record of the catalog's topic, as JSON with the mark {@code FXQC} and a version.
 *
 * @param sequence its place, from 1. Of several records with one number the first counts, and the others are void
 * @param id random, by which its writer knows it
 * @param text the statement, or for the other actions the name of a table or the id of an application
 * @param variables those that the statement names
 * @param properties those that the planner reads
 * @param topics the partition counts that planning read
 * @param inferred the columns that formats found, in the order in which they were asked; null where they found none
 * @param queries those that it starts or changes
 * @param deletedTopics the ids of the topics that it deletes
 */
public record CatalogEntry(
        long sequence,
        String id,
        long time,
        @Nullable String user,
        Action action,
        String text,
        Map<String, String> variables,
        Map<String, String> properties,
        Map<String, Integer> topics,
        List<@Nullable StoredType> inferred,
        List<StoredPlan> queries,
        List<String> deletedTopics) {

    /** What an entry does. */
    public enum Action {
        /** Runs a statement of a client. */
        STATEMENT,
        /** Runs a statement of the queries file. */
        FILE,
        /** Starts to store a declared table, so that it can be queried. */
        KEEP,
        /** Notes that a replaced query's old rows have been deleted from its topic. */
        ERASED,
        /** Notes that a table which was computed again is whole, so that no server need prove that again. */
        FILLED
    }

    private static final String MARK = "FXQC";
    private static final int VERSION = 1;
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .build();

    /** An entry that has read nothing and starts nothing yet. */
    public static CatalogEntry of(
            long sequence,
            @Nullable String user,
            Action action,
            String text,
            Map<String, String> variables,
            Map<String, String> properties) {
        return new CatalogEntry(
                sequence,
                UUID.randomUUID().toString(),
                System.currentTimeMillis(),
                user,
                action,
                text,
                variables,
                properties,
                Map.of(),
                List.of(),
                List.of(),
                List.of());
    }

    public CatalogEntry having(
            Map<String, Integer> topics,
            List<@Nullable StoredType> inferred,
            List<StoredPlan> queries,
            List<String> deletedTopics) {
        return new CatalogEntry(
                sequence,
                id,
                time,
                user,
                action,
                text,
                variables,
                properties,
                topics,
                inferred,
                queries,
                deletedTopics);
    }

    public byte[] encode() {
        ObjectNode node = JSON.createObjectNode().put("format", MARK).put("version", VERSION);
        node.setAll(JSON.<ObjectNode>valueToTree(this));
        return JSON.writeValueAsBytes(node);
    }

    /** Reads a record's value, or throws an {@code IllegalArgumentException}. */
    public static CatalogEntry decode(byte @Nullable [] bytes) {
        try {
            JsonNode node = JSON.readTree(bytes == null ? new byte[0] : bytes);
            if (!MARK.equals(node.path("format").stringValue(null))) {
                throw new IllegalArgumentException("It is no catalog entry (" + MARK + ").");
            }
            if (node.path("version").asInt(0) != VERSION) {
                throw new IllegalArgumentException("It is a catalog entry (" + MARK + ") of version "
                        + node.path("version") + ", and this release reads " + VERSION + ". Upgrade this server.");
            }
            return JSON.treeToValue(node, CatalogEntry.class);
        } catch (JacksonException e) {
            throw new IllegalArgumentException("It is no catalog entry (" + MARK + "): " + e.getOriginalMessage(), e);
        }
    }
}
