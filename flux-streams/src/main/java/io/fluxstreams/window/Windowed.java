package io.fluxstreams.window;

/**
 * The key of a row of a windowed table.
 *
 * @param key the key that the records were grouped by
 * @param window the window that the row covers
 * @param <K> the type of the key
 */
public record Windowed<K>(K key, Window window) {}
