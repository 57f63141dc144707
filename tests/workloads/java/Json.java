import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** As much of a JSON parser as Orders needs: objects, arrays, plain strings and whole numbers. */
final class Json {
    private final String text;
    private int position;

    private Json(String text) {
        this.text = text;
    }

    static Object parse(String text) {
        return new Json(text).parseValue();
    }

    private Object parseValue() {
        if (accept('{')) {
            return parseObject();
        }
        if (accept('[')) {
            return parseArray();
        }
        return accept('"') ? parseString() : parseNumber();
    }

    private Map<Object, Object> parseObject() {
        Map<Object, Object> members = new HashMap<>();
        while (!accept('}')) {
            Object name = parseValue();
            accept(':');
            members.put(name, parseValue());
            accept(',');
        }
        return members;
    }

    private List<Object> parseArray() {
        List<Object> items = new ArrayList<>();
        while (!accept(']')) {
            items.add(parseValue());
            accept(',');
        }
        return items;
    }

    private String parseString() {
        int start = position;
        while (text.charAt(position) != '"') {
            position++;
        }
        return text.substring(start, position++);
    }

    private Long parseNumber() {
        int start = position;
        while (Character.isDigit(text.charAt(position))) {
            position++;
        }
        return Long.valueOf(text.substring(start, position));
    }

    private boolean accept(char wanted) {
        while (text.charAt(position) == ' ') {
            position++;
        }
        boolean isThere = text.charAt(position) == wanted;
        position += isThere ? 1 : 0;
        return isThere;
    }
}
