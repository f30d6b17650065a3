package io.fluxstreams.schemas.internal.registry;

import java.util.Map;

/**
 * A schema to be registered or looked up.
 *
 * @param imports the schemas that it refers to, by the name that it uses for each, which is also that one's subject
 */
public record SchemaDraft(SchemaType type, String text, Map<String, SchemaDraft> imports) {}
