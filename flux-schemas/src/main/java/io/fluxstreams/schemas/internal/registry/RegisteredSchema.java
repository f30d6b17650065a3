package io.fluxstreams.schemas.internal.registry;

import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A schema as the registry has it.
 *
 * @param id zero if the registry did not say, as when it is asked by GUID
 * @param guid null if the registry has none
 * @param version zero unless it was asked for by subject
 */
public record RegisteredSchema(
        int id, @Nullable UUID guid, int version, SchemaType type, String text, List<Reference> references) {
    /** Another schema, which this one knows by a name. */
    public record Reference(String name, String subject, int version) {}

    /** Names it in a message. */
    @Override
    public String toString() {
        return type.label() + " schema " + (id == 0 && guid != null ? guid : id);
    }
}
