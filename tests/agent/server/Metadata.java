import java.sql.*;

/** Prints what a JDBC tool reads of a server: its tables, one table's columns, and an answer. */
public class Metadata {
    static void print(String label, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            StringBuilder line = new StringBuilder(label);
            for (String column : columns) line.append(' ').append(rows.getString(column));
            System.out.println(line);
        }
    }

    public static void main(String[] given) throws SQLException {
        try (Connection server = DriverManager.getConnection(given[0], "skipto", given[1])) {
            DatabaseMetaData about = server.getMetaData();
            print("catalog", about.getCatalogs(), "TABLE_CAT");
            print("schema", about.getSchemas(), "TABLE_SCHEM");
            print("table", about.getTables(null, "public", "%", null), "TABLE_NAME", "TABLE_TYPE");
            print("column", about.getColumns(null, "public", "shop", "%"), "COLUMN_NAME", "TYPE_NAME");
            print("key", about.getPrimaryKeys(null, "public", "shop"), "COLUMN_NAME");
            print("key", about.getImportedKeys(null, "public", "shop"), "FKCOLUMN_NAME");
            print("key", about.getIndexInfo(null, "public", "shop", false, true), "COLUMN_NAME");
            print("type", about.getTypeInfo(), "TYPE_NAME");
            server.setAutoCommit(false);
            PreparedStatement query = server.prepareStatement("SELECT title, price FROM shop WHERE code = ?");
            query.setFetchSize(1);
            for (int code = 1; code <= 6; code++) {  // from the fifth on, the driver asks for binary values
                query.setString(1, "" + code);
                print("row", query.executeQuery(), "title", "price");
            }
            server.commit();
        }
    }
}
