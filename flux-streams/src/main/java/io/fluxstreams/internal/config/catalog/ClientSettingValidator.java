package io.fluxstreams.internal.config.catalog;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;

/** Validates a Kafka client setting against the client's {@link ConfigDef}, before any client is created. */
final class ClientSettingValidator {
    private static final Set<String> SASL_MECHANISMS =
            Set.of("PLAIN", "GSSAPI", "OAUTHBEARER", "SCRAM-SHA-256", "SCRAM-SHA-512");

    private ClientSettingValidator() {}

    /**
     * Returns the value in the letter case that the client expects.
     *
     * @throws IllegalArgumentException if it is invalid. The message contains no secret.
     */
    static Object check(ConfigDef.ConfigKey key, Object value) {
        if (value instanceof String text && text.contains("${")) {
            return value; // Only the client can resolve a config provider's placeholder.
        }
        if (key.name.equals(SaslConfigs.SASL_JAAS_CONFIG)) {
            checkJaas(value instanceof Password password ? password : new Password(value.toString()));
            return value;
        }
        String upper = value.toString().toUpperCase(Locale.ROOT);
        if (key.name.equals("security.protocol")
                || (key.name.equals("sasl.mechanism") && SASL_MECHANISMS.contains(upper))) {
            value = upper;
        }
        boolean scalar = value instanceof Number || value instanceof Boolean || value instanceof Path;
        String text = value.toString();
        for (Object form : List.of(scalar ? text : value, text.toLowerCase(Locale.ROOT), upper)) {
            if (accepts(key, form)) {
                return form;
            }
        }
        String shown = key.type == ConfigDef.Type.PASSWORD ? "has a wrong value" : "is " + SettingText.quote(value);
        throw new IllegalArgumentException(shown + ", but must be " + describeLegalValues(key) + ".");
    }

    private static boolean accepts(ConfigDef.ConfigKey key, Object value) {
        try {
            Object parsed = ConfigDef.parseType(key.name, value, key.type);
            if (key.validator != null) {
                key.validator.ensureValid(key.name, parsed);
            }
            return true;
        } catch (ConfigException | IllegalArgumentException | LinkageError e) {
            return false;
        }
    }

    private static String describeLegalValues(ConfigDef.ConfigKey key) {
        String type = switch (key.type) {
            case BOOLEAN -> "true or false";
            case SHORT, INT, LONG -> "a whole number";
            case DOUBLE -> "a number";
            case CLASS -> "the name of a class on the class path";
            case LIST -> "a list, separated by commas";
            default -> "text";
        };
        return key.validator == null ? type : type + " in " + key.validator;
    }

    private static void checkJaas(Password jaas) {
        try {
            JaasContext.loadClientContext(Map.of(SaslConfigs.SASL_JAAS_CONFIG, jaas));
        } catch (RuntimeException e) {
            // The parser's message quotes the text around the fault, which is often the password.
            throw new IllegalArgumentException("cannot be parsed, or names a login module that Kafka does not allow."
                    + " Its form is: LoginModuleClass required username=\"...\" password=\"...\"; with the quotes"
                    + " and the semicolon, and in a file with a backslash before each line break.");
        }
    }
}
